"""Speed, memory and disk, measured on a generated site."""
