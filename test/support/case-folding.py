"""A FUSE disk that ignores case and remembers it, like a Mac's. Usage: case-folding.py STORE MOUNTPOINT CACHE_SECONDS"""
import os
import sys

import fusepy

STORE, MOUNTPOINT, CACHE_SECONDS = sys.argv[1:]
STAT_FIELDS = {f'st_{key}': f'st_{key}' for key in 'mode ino nlink uid gid size blocks'.split()}
STAT_FIELDS |= {f'st_{kind}time': f'st_{kind}time_ns' for kind in 'amc'}


def stored(path):
    """Where `path` is kept. A name that exists in no spelling stays as it was typed."""
    if os.path.lexists(STORE + path):
        return STORE + path
    parent, name = os.path.split(path)
    parent = stored(parent)
    spellings = [entry for entry in os.listdir(parent) if entry.casefold() == name.casefold()]
    return os.path.join(parent, spellings[0] if spellings else name)


def on_stored(call):
    return staticmethod(lambda path, *args: call(stored(path), *args))


def give_to_caller(path):
    uid, gid, _ = fusepy.fuse_get_context()
    os.lchown(path, uid, gid)


class Disk(fusepy.Operations):
    use_ns = True
    chmod, chown, readlink = on_stored(os.chmod), on_stored(os.lchown), on_stored(os.readlink)
    open, rmdir, unlink = on_stored(os.open), on_stored(os.rmdir), on_stored(os.unlink)

    def getattr(self, path, handle=None):
        found = os.fstat(handle) if path is None else os.lstat(stored(path))
        return {key: getattr(found, source) for key, source in STAT_FIELDS.items()}

    def statfs(self, _path):
        found = os.statvfs(STORE)
        return {key: getattr(found, key) for key in dir(found) if key.startswith('f_') and key != 'f_fsid'}

    def readdir(self, path, _handle):
        return ['.', '..'] + os.listdir(stored(path))

    def create(self, path, mode):
        handle = os.open(stored(path), os.O_CREAT | os.O_RDWR, mode)
        give_to_caller(stored(path))
        return handle

    def mkdir(self, path, mode):
        os.mkdir(stored(path), mode)
        give_to_caller(stored(path))

    def mknod(self, path, mode, device):
        os.mknod(stored(path), mode, device)
        give_to_caller(stored(path))

    def symlink(self, path, target):
        os.symlink(target, stored(path))
        give_to_caller(stored(path))

    def link(self, path, original):
        os.link(stored(original), stored(path), follow_symlinks=False)

    def rename(self, old, new):
        source, target = stored(old), stored(new)
        if source == target:  # Only the spelling changes.
            target = os.path.join(os.path.dirname(target), os.path.basename(new))
        os.rename(source, target)

    def utimens(self, path, times):
        os.utime(stored(path), ns=times, follow_symlinks=False)

    def truncate(self, path, size, handle=None):
        os.truncate(stored(path) if handle is None else handle, size)

    def read(self, _path, size, offset, handle):
        return os.pread(handle, size, offset)

    def write(self, _path, data, offset, handle):
        return os.pwrite(handle, data, offset)

    def release(self, _path, handle):
        os.close(handle)


os.umask(0)
# The kernel takes two spellings for two files, so with a cache a change through one shows late in the other.
fusepy.FUSE(
    Disk(), MOUNTPOINT, foreground=True, nothreads=True, use_ino=True, hard_remove=True, big_writes=True,
    allow_other=os.getuid() == 0, default_permissions=True, entry_timeout=CACHE_SECONDS,
    attr_timeout=CACHE_SECONDS,
)
