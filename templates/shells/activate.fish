# In ~/.config/fish/config.fish: wt-env activate fish | source
function __wt_env_ask
    if test -x @NODE@ -a -f @CLI@
        @NODE@ @CLI@ shell-values fish $argv
    else if command -q wt-env
        command wt-env shell-values fish $argv
    else if test -n "$argv[5]"
        echo "wt-env is no longer installed, so commands here use the main checkout's ports and data." >&2
    end
end
