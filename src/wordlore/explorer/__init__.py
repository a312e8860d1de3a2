"""An explorer of vectors in one HTML file. Python prepares the data, and the browser runs the scripts in `page/`."""

from wordlore.explorer.contents import explore
from wordlore.explorer.document import Page

__all__ = ["Page", "explore"]
