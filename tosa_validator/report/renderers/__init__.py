"""A module for each way to show reports. Each returns a string and prints nothing."""
