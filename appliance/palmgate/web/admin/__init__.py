"""The routes under /api/admin/. Each names the roles that may use it."""
