"""What a study gives besides its tables: pages, annotations and a paragraph of methods."""
