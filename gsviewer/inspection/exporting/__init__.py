"""What a view shows, as files: pictures, movies, tables and forecasts."""
