"""The API's schema and its page. The generator is imported only when the schema is asked for."""
