"""Plain data in, a picture out. Every view works with no kernel and no network."""
