"""Lexicons, benchmarks and pretrained vectors: their catalog, local files and downloads."""

from wordlore.resources.cache import (
    cache_folder,
    fetch,
    find_local_file,
    get_availability,
    list_pending_licenses,
    locate,
)
from wordlore.resources.catalog import Download, Resource, catalogue, get_resource, list_languages, terms

__all__ = [
    "Download",
    "Resource",
    "cache_folder",
    "catalogue",
    "fetch",
    "find_local_file",
    "get_availability",
    "get_resource",
    "list_languages",
    "list_pending_licenses",
    "locate",
    "terms",
]
