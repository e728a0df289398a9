"""The road: frames of a drive, the billboards in them, and the driver's looks at those."""
