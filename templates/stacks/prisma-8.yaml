# Prisma's contract files are written from this branch's schema.
setup:
  - npx --no prisma contract emit
