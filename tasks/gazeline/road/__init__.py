"""The road: frames of a drive, the billboards in them, and the driver's looks at those."""

SHIPPED = "billboards"
"""The name of the detector that comes with Gazeline."""
