"""What has become of the rows of data sets."""
