"""The Data page's upload panel: the box, the list of files, and the questions about them."""
