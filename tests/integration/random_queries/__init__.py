"""Random queries with one right answer, compared with PostgreSQL as queries and as views."""
