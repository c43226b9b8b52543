#!/usr/bin/env bash
# Runs a segspark command through spark-submit, and first sets up .venv if that is needed.
set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)

usage() {
  cat <<'EOF'
usage: ./submit.sh COMMAND [segspark options] [spark-submit options]

  demo, cluster, segment, assign, evaluate, report, name    see ./submit.sh COMMAND --help
  pack FILE.tar.gz                                          pack the dependencies, for --archives FILE.tar.gz#environment
  test [slow] [pytest options]                              run the tests

  SEGSPARK_MASTER   the master, unless --master gives it (default: local[*])
  SEGSPARK_PYTHON   a Python that has the dependencies; nothing is installed
  SPARK_HOME        a Spark to use in place of the pyspark package
EOF
}

fail() { echo "segspark: error: $*" >&2; exit 2; }

has_java() { "${JAVA_HOME:+$JAVA_HOME/bin/}java" -version >/dev/null 2>&1; }

# Sets $python to one that has these extras.
set_up() {
  python=${SEGSPARK_PYTHON:-}
  [ -z "$python" ] || return 0
  python=$root/.venv/bin/python
  local stamp
  stamp=$root/.venv/has-$(cksum <"$root/pyproject.toml" | cut -d' ' -f1)-$1
  [ ! -e "$stamp" ] || return 0
  python3 -c 'import sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null ||
    fail "python3 must be 3.10 or newer; install one, or set SEGSPARK_PYTHON"
  echo "segspark: installing into $root/.venv, once; this takes a minute or two" >&2
  [ -x "$root/.venv/bin/pip" ] || python3 -m venv "$root/.venv" >&2 ||
    fail "python3 cannot make a virtual environment; install python3-venv"
  "$python" -m pip install --quiet --disable-pip-version-check --editable "${root}[$1]" >&2
  touch "$stamp"
}

command='' master=${SEGSPARK_MASTER:-${MASTER:-}} direct='' py_files='' properties='' ours=() theirs=()
while [ $# -gt 0 ]; do
  if [ "$command" = test ]; then ours+=("$@"); break; fi
  case $1 in --*=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" ;; esac
  case $1 in
    --master | --py-files | --properties-file | --deploy-mode | --name | --jars | --packages | --exclude-packages | \
      --repositories | --files | --archives | --conf | -c | --driver-* | --executor-* | --total-executor-cores | \
      --num-executors | --proxy-user | --principal | --keytab | --queue)
      [ $# -gt 1 ] || fail "$1 needs a value"
      case $1 in
        --master) master=$2 ;;
        --py-files) py_files=,$2 ;;
        --properties-file) properties=$2 ;;
        *) theirs+=("$1" "$2") ;;
      esac
      shift ;;
    --verbose | --supervise) theirs+=("$1") ;;
    *)
      case "$1 ${2:-}" in '-h '* | '--help '* | '--remote '* | '--engine local') direct=1 ;; esac
      if [ -z "$command" ]; then command=$1; else ours+=("$1"); fi ;;
  esac
  shift
done
set -- ${ours[@]+"${ours[@]}"}

case $command in
  '' | -h | --help) usage; [ -n "$command" ] || exit 2; exit 0 ;;
  test)
    has_java || fail "the tests need Java 17; install it (apt install openjdk-17-jre-headless, or brew install openjdk@17)"
    if [ "${1:-}" = slow ]; then set_up slow; set -- -m slow "${@:2}"; else set_up test; fi
    cd "$root"
    exec "$python" -m pytest "$@" ;;
  pack)
    [ $# = 1 ] || fail "pack takes one file name, such as environment.tar.gz"
    work=$(mktemp -d)
    trap 'rm -rf "$work"' EXIT
    "${SEGSPARK_PYTHON:-python3}" -m venv "$work"
    "$work/bin/pip" install --quiet --disable-pip-version-check "${root}[formats]"
    # The package itself is shipped with each job, so that the archive outlasts its releases.
    "$work/bin/pip" uninstall --quiet --yes segspark
    tar -C "$work" -cf - . | gzip -1 >"$1"
    exit ;;
esac
[ -f "$root/jobs/$command.py" ] || fail "unknown command '$command'; see ./submit.sh --help"

if [ -z "$direct" ] && ! has_java; then
  hint="install Java 17 (apt install openjdk-17-jre-headless, or brew install openjdk@17)"
  case $master in '' | local*) ;; *) fail "Spark needs Java; $hint" ;; esac
  echo "segspark: there is no Java, so this runs in process; for Spark, $hint" >&2
  direct=1
fi
extras=demo,formats
case " $* " in
  *' --remote '*) extras=$extras,connect ;;
  *) [ -n "$direct" ] || [ -n "${SPARK_HOME:-}" ] || extras=$extras,spark ;;
esac
set_up "$extras"
[ -z "$direct" ] || PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH} exec "$python" "$root/jobs/$command.py" "$@"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
spark_home=$("$python" "$root/segspark/engine/package.py" "$work/segspark.zip")
export SPARK_HOME=${SPARK_HOME:-$spark_home}
[ -x "$SPARK_HOME/bin/spark-submit" ] || fail "there is no spark-submit; install segspark[spark], or set SPARK_HOME"
case " ${theirs[*]-} " in *'#environment'[\ ,]*) PYSPARK_PYTHON=./environment/bin/python ;; esac
export PYSPARK_DRIVER_PYTHON=$python PYSPARK_PYTHON=${PYSPARK_PYTHON:-$python}

[ -z "$properties" ] || { [ -r "$properties" ] && cat "$properties" >"$work/given.conf"; } ||
  fail "cannot read the properties file '$properties'; check the path"
echo 'spark.master local[*]' >"$work/defaults.conf"
case " ${theirs[*]-} " in
  *' --deploy-mode cluster '*) unset PYSPARK_DRIVER_PYTHON; [ "$PYSPARK_PYTHON" != "$python" ] || unset PYSPARK_PYTHON ;;
  *)
    cp "$root/segspark/engine/log4j2.properties" "$work"
    java=-Dlog4j2.configurationFile=$work/log4j2.properties
    # On one machine the JVM only moves bytes; its optimising compiler and parallel collector would take Python's cores.
    grep -Eqs '^[[:space:]]*spark\.master[[:space:]=:]+[^l[:space:]=:]' "$work/given.conf" && where=cluster || where=local
    case ${master:-$where} in local*) java="$java -XX:TieredStopAtLevel=1 -XX:+NeverActAsServerClassMachine -Xmn128m" ;; esac
    echo "spark.driver.defaultJavaOptions $java" >>"$work/defaults.conf"
    # spark-submit mixes the driver's stderr into stdout, so the job is told where ours is.
    if [ -t 2 ]; then
      SEGSPARK_STDERR=$(tty <&2)
    else
      mkfifo "$work/stderr"
      cat "$work/stderr" >&2 &
      relay=$!
      exec 3>"$work/stderr"
      SEGSPARK_STDERR=$work/stderr
    fi
    export SEGSPARK_STDERR ;;
esac

# spark-submit reads one properties file, and then skips the site's. So all are joined, and a later line wins.
for file in "${SPARK_CONF_DIR:-$SPARK_HOME/conf}/spark-defaults.conf" "$work/defaults.conf" "$root/conf/spark.conf" \
  "$work/given.conf"; do
  [ ! -f "$file" ] || { cat "$file"; printf '\n\n'; }
done >"$work/all.conf"

"$SPARK_HOME/bin/spark-submit" ${master:+--master "$master"} --name "segspark $command" --properties-file "$work/all.conf" \
  --py-files "$work/segspark.zip$py_files" ${theirs[@]+"${theirs[@]}"} "$root/jobs/$command.py" "$@" \
  3>&- 2> >(grep --line-buffered -v '^WARNING: Using incubator modules' >&2 3>&-) &
spark=$!
trap 'pkill -TERM -P "$spark" || kill "$spark"; wait "$spark"; exit 143' TERM INT
status=0
wait "$spark" || status=$?
exec 3>&-
[ -z "${relay:-}" ] || wait "$relay"
exit "$status"
