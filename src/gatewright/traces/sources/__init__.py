"""Where traces come from: files, object stores and Application Insights."""
