"""Apple's `lsof -Fpdn -U`. A server's end is named by its path, and a client's by the device of that end.

Homebrew's servers run as the user, so those of the tests are shown although theirs is another.
"""
import os
import re

by_pid = {}
for line in os.popen('/usr/bin/ss -Hxanp'):
    socket = re.match(r'\S+ +\S+ +\d+ +\d+ +(.*?) (\d+) +\S+ (\d+)', line)
    path, own, peer = socket[1], int(socket[2]), int(socket[3])
    name = path if path != '*' else f'->{peer:#x}' if peer else '->(none)'
    for pid, descriptor in re.findall(r',pid=(\d+),fd=(\d+)', line):
        by_pid.setdefault(pid, []).append(f'f{descriptor}\nd{own:#x}\nn{name}')
for pid, files in by_pid.items():
    print(f'p{pid}', *files, sep='\n')
