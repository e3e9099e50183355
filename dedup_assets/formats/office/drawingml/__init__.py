"""DrawingML: the shapes on a PowerPoint slide or over an Excel sheet."""
