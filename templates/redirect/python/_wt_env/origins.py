"""A front end that has moved has another origin, which its API must allow as it allows the main checkout's."""

from functools import wraps

from .sockets import is_loopback


def with_own_origins(origins, ports):
    table = ports.worktree.table()
    if not table or not isinstance(origins, (list, tuple)):
        return origins
    added = []
    for origin in origins:
        start, _, port = origin.rpartition(":") if isinstance(origin, str) else ("", "", "")
        own = port.isdigit() and is_loopback(start.partition("://")[2]) and ports.moved(table, int(port), "dial")
        if own:
            added.append("%s:%d" % (start, own))
    return [*origins, *added] if added else origins


def origin_patches(ports):
    """By the name of a module, what to do to it."""

    def patch_starlette(module):
        initialize = module.CORSMiddleware.__init__

        @wraps(initialize)
        def allowing(middleware, app, allow_origins=(), *args, **options):
            initialize(middleware, app, with_own_origins(allow_origins, ports), *args, **options)

        module.CORSMiddleware.__init__ = allowing

    def patch_flask_cors(module):
        serialize = module.serialize_options

        def allowing(given):
            options = serialize(given)
            return dict(options, origins=with_own_origins(options.get("origins"), ports))

        module.serialize_options = allowing

    return {"starlette.middleware.cors": patch_starlette, "flask_cors.core": patch_flask_cors}
