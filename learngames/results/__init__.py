"""The result object, the store on disk, and export."""
