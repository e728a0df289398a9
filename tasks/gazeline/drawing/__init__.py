"""Pictures: RGB arrays and boxes in, RGB arrays out."""
