"""Puts the worktree's ports into the calls that listen and dial."""

import sys
from functools import wraps

# A function that binds a socket and has none of these names only finds out whether the port is free.
SERVER_WORDS = {"listen", "create_server", "set_inheritable", "setblocking"}


def is_loopback(host):
    host = host.lower().replace("::ffff:", "")
    return host in ("", "::", "::1", "0.0.0.0", "localhost") or host.startswith("127.") or host.endswith(".localhost")


def is_this_machine(host):
    """Only this machine's addresses can be bound."""
    import _socket

    try:
        family, kind, _, _, address = _socket.getaddrinfo(host, 0, 0, _socket.SOCK_STREAM)[0]
        trial = _socket.socket(family, kind)
        try:
            trial.bind(address)
        finally:
            trial.close()
        return True
    except OSError:
        return False


def after(owner, name, then):
    """Has a method call `then` with its object, once it has returned."""
    method = getattr(owner, name)

    @wraps(method)
    def wrapped(self, *args, **options):
        result = method(self, *args, **options)
        then(self)
        return result

    setattr(owner, name, wrapped)


def socket_patches(ports):
    """By the name of a module, what to do to it."""

    def is_tcp(sock, address):
        import _socket

        is_internet = sock.family in (_socket.AF_INET, _socket.AF_INET6) and isinstance(address, tuple)
        return is_internet and sock.type == _socket.SOCK_STREAM and len(address) > 1 and isinstance(address[1], int)

    def dialled(host, port):
        host = host.decode() if isinstance(host, bytes) else str(host)
        if is_loopback(host):
            return ports.to_dial(port)
        table = ports.worktree.table()
        return ports.to_dial(port) if table and ports.moved(table, port, "dial") and is_this_machine(host) else port

    def moving_bind(bind):
        def moved(sock, address):
            if not is_tcp(sock, address):
                return bind(sock, address)
            caller = sys._getframe(1).f_code
            is_probe = "bind" not in caller.co_name and SERVER_WORDS.isdisjoint([caller.co_name, *caller.co_names])
            port = ports.to_listen_on(address[1], is_probe)
            bind(sock, (address[0], port, *address[2:]))
            if port == address[1] and ports.table():
                ports.keep(sock.getsockname()[1], is_probe and port != 0)

        return moved

    def moving_connect(connect):
        def moved(sock, address):
            if not is_tcp(sock, address):
                return connect(sock, address)
            port = dialled(address[0], address[1])
            try:
                return connect(sock, (address[0], port, *address[2:]))
            except ConnectionRefusedError:
                # After `::1`, a client goes on to `127.0.0.1`.
                if address[0] in ("127.0.0.1", "localhost"):
                    ports.explain_refusal(port)
                raise

        return moved

    def patch_socket(module):
        module.socket.bind = moving_bind(module.socket.bind)
        module.socket.connect = moving_connect(module.socket.connect)
        module.socket.connect_ex = moving_connect(module.socket.connect_ex)

    def patch_gevent(module):
        # Its class wraps a native socket, and gets `bind` from there.
        module.socket.bind = moving_bind(lambda sock, address: sock._sock.bind(address))
        module.socket.connect = moving_connect(module.socket.connect)

    def patch_uvloop(module):
        create_connection = module.Loop.create_connection

        # It dials in native code.
        def moved(loop, protocol_factory, host=None, port=None, **options):
            if host and str(port).isdigit():
                port = dialled(host, int(port))
            return create_connection(loop, protocol_factory, host, port, **options)

        module.Loop.create_connection = moved

    # These two print the port that they were asked for, which would send the user to the main checkout's server.
    def patch_uvicorn(module):
        def move(config):
            if isinstance(config.port, int) and not config.uds and config.fd is None:
                config.port = ports.to_listen_on(config.port)

        after(module.Config, "__init__", move)

    def patch_runserver(module):
        run = module.Command.run

        def moved(command, **options):
            command.port = str(ports.to_listen_on(int(command.port)))
            return run(command, **options)

        module.Command.run = moved

    return {
        "socket": patch_socket,
        "gevent._socket3": patch_gevent,
        "uvloop": patch_uvloop,
        "uvicorn.config": patch_uvicorn,
        "django.core.management.commands.runserver": patch_runserver,
    }
