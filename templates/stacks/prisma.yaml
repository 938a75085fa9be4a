# Prisma's client is generated from this branch's schema. To migrate the clone
# as well, add: npx --no prisma migrate deploy
setup:
  - npx --no prisma generate
