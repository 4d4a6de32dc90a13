"""What the drivers of real compilers share."""
