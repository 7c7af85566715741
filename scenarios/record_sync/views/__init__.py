"""The pages that import and download records, and settle their conflicts."""
