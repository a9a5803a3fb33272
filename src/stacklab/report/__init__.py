"""Results for people: terminal tables, figures and HTML pages."""
