"""Partitions, languages and information in sender-receiver games."""
