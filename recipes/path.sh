# shellcheck shell=bash
# Puts svnorm on the PATH. Add your site's own settings, such as `module load`, at the top.

if ! command -v svnorm >/dev/null; then
  [[ -f $root/pyproject.toml ]] || die "svnorm is not on the PATH. Activate the environment that holds it."
  bash "$recipes/steps/make_venv.sh"
  export PATH=$root/.venv/bin:$PATH
fi
