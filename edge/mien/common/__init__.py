"""What every part needs: errors, limits, atomic files, strict TOML. Nothing here knows a face."""
