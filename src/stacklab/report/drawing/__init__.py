"""Charts as lists of plain marks, written as SVG or PDF.

Every run writes a report, and matplotlib would add more than a second to each. So it is loaded only to write PDF.
"""
