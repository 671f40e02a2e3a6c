"""Tables, text, series and event logs from files."""
