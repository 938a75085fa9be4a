# Each package's env files and ports are handled where they are. To check out
# only a part of the workspace, name it with the packages that it depends on:
# sparse: [apps/web, packages/ui]
