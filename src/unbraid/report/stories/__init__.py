"""What each command's report says and shows. The module NAME has `tell` for the command NAME."""
