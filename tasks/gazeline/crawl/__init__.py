"""Find pages politely: in catalogues, sitemaps and links."""
