"""Points Django's settings, SQLAlchemy's URLs and the usual drivers at the worktree's own databases."""

import os
from functools import wraps

from .origins import with_own_origins
from .sockets import after, is_loopback
from .worktree import read, say

DEFAULT_PORTS = {"postgres": 5432, "mysql": 3306}
# To both engines a path is a socket, and nothing listens at this one.
REFUSED_HOST = "/refused-by-wt-env"


def engine_named(text):
    if "postg" in text:
        return "postgres"
    return "mysql" if "mysql" in text or "mariadb" in text else None


def local_port(engine, host, port):
    """The port of a server on this machine, as the table has it. None for any other server."""
    if engine == "postgres":
        host, port = host or os.environ.get("PGHOST"), port or os.environ.get("PGPORT")
    host, port = str(host or ""), str(port or DEFAULT_PORTS.get(engine))
    return int(port) if engine and port.isdigit() and (host.startswith("/") or is_loopback(host)) else None


def in_client_file(options):
    """The host, port and name that Django's OPTIONS leave to a PostgreSQL service or to MySQL's option file."""
    if "service" in options:
        own = os.environ.get("PGSERVICEFILE") or os.path.expanduser("~/.pg_service.conf")
        files = [os.path.join(os.environ.get("PGSYSCONFDIR", "/etc/postgresql-common"), "pg_service.conf"), own]
        section, name = options["service"], "dbname"
    elif "read_default_file" in options:
        files = [os.path.expanduser(options["read_default_file"])]
        section, name = options.get("read_default_group", "client"), "database"
    else:
        return "", "", ""
    found, current = {}, None
    for line in "\n".join(map(read, files)).splitlines():
        key, _, value = map(str.strip, line.partition("="))
        if key.startswith("["):
            current = key.strip("[]")
        elif current == section:
            found[key] = value.strip("\"'")
    return (found.get(key, "") for key in ("host", "port", name))


class Databases:
    def __init__(self, ports):
        self.ports = ports

    def own(self, table, engine, port, name):
        """The name and port of what the worktree has in a database's place. None if the table does not say."""
        rows = [row for row in table.get("databases", []) if (row["engine"], row["port"]) == (engine, port)]
        # The app may have built it from a variable that holds a clone's name.
        sources = {name, *(name.replace(row["ownName"], row["name"]) for row in rows)}
        for row in rows:
            if row["name"] in sources:
                return row["ownName"], row["ownPort"]
        # The server is a container of the worktree's own. Native clients dial it without Python's sockets.
        if port in table["ports"].values() or str(port) in table["ports"]:
            return name, table["ports"].get(str(port), port)
        return (name, port) if table.get("privateMark", "/") in name else None

    def changes(self, engine, host, port, name, keys):
        """What to change in a connection's options, whose keys for the name and the port are given."""
        table, port = self.ports.table(), local_port(engine, host, port)
        own = table and port and self.own(table, engine, port, name or "")
        return {key: new for key, old, new in zip(keys, (name, port), own or ()) if new and new != old}

    def rename_in_django(self, settings):
        table = self.ports.worktree.table()
        for database in settings.DATABASES.values() if table else []:
            engine, options = engine_named(database.get("ENGINE") or ""), database.get("OPTIONS") or {}
            host, port, name = in_client_file(options)
            host, name = database.get("HOST") or options.get("host") or host, str(database.get("NAME") or name)
            port = local_port(engine, host, database.get("PORT") or options.get("port") or port)
            if not (name and port):
                continue
            own_name, own_port = self.own(table, engine, port, name) or (None, port)
            if own_name is None and table.get("sharesUnknown"):
                continue
            if own_name is None:
                # Not an error yet, since most commands leave some aliases unused.
                # The name goes too, as a host in MySQL's options would beat this one.
                database.update(HOST=REFUSED_HOST, NAME=REFUSED_HOST[1:])
                say(
                    "this worktree has no copy of the database %s, and does not use the main checkout's. Run `wt-env up`. "
                    "If that does not list it, give its URL as a `source` under `databases:` in worktree.env.yaml." % name
                )
                continue
            database["NAME"] = own_name
            if own_port != port:
                database["PORT"] = own_port
            # Django drops the test database first. Without a name of its own, it is named after the clone, and goes with it.
            if table["privateMark"] in own_name:
                (database.get("TEST") or {}).pop("NAME", None)


def database_patches(ports):
    """By the name of a module, what to do to it."""
    databases = Databases(ports)

    def patch_django(module):
        def adjust(settings):
            databases.rename_in_django(settings)
            for name in ("CORS_ALLOWED_ORIGINS", "CORS_ORIGIN_WHITELIST", "CSRF_TRUSTED_ORIGINS"):
                if hasattr(settings, name):
                    setattr(settings, name, with_own_origins(getattr(settings, name), ports))

        # Commands such as `dbshell` and `reset_db` read the settings, and make no connection of Django's.
        after(module.Settings, "__init__", adjust)
        after(module.LazySettings, "configure", adjust)

    def patch_sqlalchemy(module):
        make_url = module.make_url

        @wraps(make_url)
        def renamed(*args, **options):
            url = make_url(*args, **options)
            # Before 1.4 there is no `set`, and the driver's patch does it.
            if not hasattr(url, "set"):
                return url
            host, port = url.host or url.query.get("host"), url.port or url.query.get("port")
            changes = databases.changes(engine_named(url.drivername), host, port, url.database, ("database", "port"))
            return url.set(**changes) if changes else url

        module.make_url = renamed

    def libpq_changes(given):
        name = given.get("dbname") or os.environ.get("PGDATABASE")
        return databases.changes("postgres", given.get("host"), given.get("port"), name, ("dbname", "port"))

    def patch_psycopg2(module):
        connect, text = module._connect, module.extensions

        def renamed(dsn, *args, **options):
            return connect(text.make_dsn(dsn, **libpq_changes(text.parse_dsn(dsn))), *args, **options)

        module._connect = renamed

    def patch_psycopg(module):
        make_conninfo = module.make_conninfo

        @wraps(make_conninfo)
        def renamed(*args, **options):
            dsn = make_conninfo(*args, **options)
            return make_conninfo(dsn, **libpq_changes(module.conninfo_to_dict(dsn)))

        module.make_conninfo = renamed

    def patch_asyncpg(module):
        parse = module._parse_connect_dsn_and_args

        def renamed(**options):
            addresses, parameters = parse(**options)
            first = addresses[0]
            host, port = (first, first.rpartition(".")[2]) if isinstance(first, str) else first[:2]
            # It dials through asyncio, which moves the port.
            changes = databases.changes("postgres", host, port, parameters.database, ("database",))
            return addresses, parameters._replace(**changes)

        module._parse_connect_dsn_and_args = renamed

    def patch_mysql(module):
        initialize = module.Connection.__init__

        @wraps(initialize)
        def renamed(connection, *args, **options):
            key = "db" if options.get("db") else "database"
            if not args:
                given = (options.get(name) for name in ("host", "port", key))
                options.update(databases.changes("mysql", *given, (key, "port")))
            initialize(connection, *args, **options)

        module.Connection.__init__ = renamed

    return {
        "django.conf": patch_django,
        "sqlalchemy.engine.url": patch_sqlalchemy,
        "psycopg2": patch_psycopg2,
        "psycopg.conninfo": patch_psycopg,
        "asyncpg.connect_utils": patch_asyncpg,
        "pymysql.connections": patch_mysql,
        "MySQLdb.connections": patch_mysql,
    }
