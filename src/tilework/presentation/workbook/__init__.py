"""A summary's workbook: `sheets` collects its tables, and `overview` writes its first sheet."""
