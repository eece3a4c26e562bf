"""What the explorer shows, as plain data. The widget asks for one screen at a time and the report for all of them."""
