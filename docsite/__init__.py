"""What Zensical needs, beyond its own plugins, to build `docs/` as a site."""
