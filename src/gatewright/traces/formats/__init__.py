"""The file formats that hold spans or recorded runs, one module for each."""
