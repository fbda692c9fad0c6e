//! Real MinIO, HDFS and Spark on loopback, for the tests and benchmarks that need them.

use crate::{commands::status_of, root};
use anyhow::{Context, Result, bail, ensure};
use std::{
    env,
    fs::{self, File},
    io::{Read, Write},
    net::{TcpListener, TcpStream},
    path::{Path, PathBuf},
    process::{Child, Command, ExitCode, Stdio},
    thread,
    time::{Duration, Instant},
};

const MINIO: &str = "minio-server=2025.01.20.14.49.07";
const PYSPARK: &str = "pyspark==4.3.0";
const COPY_JARS: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies";
const BUCKET: &str = "weir";
const USER: &str = "weir-tests";
const PASSWORD: &str = "only-on-loopback";
const TIME_TO_START: Duration = Duration::from_secs(180);

pub fn run(program: &str, arguments: &[&str]) -> Result<ExitCode> {
    let home = env::var_os("WEIR_SERVICES").map_or_else(|| root().join("target/services"), PathBuf::from);
    let home = std::path::absolute(home)?;
    install(&home)?;
    let data = tempfile::Builder::new().prefix("data-").tempdir_in(&home)?;
    let [s3_port, hdfs_port] = free_ports()?;
    let mut minio = start_minio(&home, data.path(), s3_port)?;
    let mut hdfs = start_hdfs(&home, data.path(), hdfs_port)?;
    minio.wait_until(|| is_healthy(s3_port).unwrap_or(false))?;
    hdfs.wait_until(|| data.path().join("hdfs.json").exists())?;

    let mut command = Command::new(program);
    // The user's own account and cluster stay out of it.
    let is_users = |name: &str| ["AWS_", "HADOOP_", "WEIR_CLOUD_"].iter().any(|prefix| name.starts_with(prefix));
    for (name, _) in env::vars_os().filter(|(name, _)| name.to_str().is_some_and(is_users)) {
        command.env_remove(name);
    }
    command.args(arguments).env("SPARK_HOME", home.join("spark/pyspark")).envs([
        ("AWS_ENDPOINT_URL", &*format!("http://127.0.0.1:{s3_port}")),
        ("AWS_ACCESS_KEY_ID", USER),
        ("AWS_SECRET_ACCESS_KEY", PASSWORD),
        ("SPARK_LOCAL_IP", "127.0.0.1"),
        ("WEIR_TEST_S3", &format!("s3://{BUCKET}")),
        ("WEIR_TEST_HDFS", &format!("hdfs://127.0.0.1:{hdfs_port}")),
        // Each `spark-submit` starts this cluster for itself: two executors in processes of their own.
        ("WEIR_TEST_SPARK", "local-cluster[2,1,1024]"),
    ]);
    status_of(&mut command)
}

fn install(home: &Path) -> Result<()> {
    let pom = root().join("xtask/services/pom.xml");
    let mut minio = Command::new("micromamba");
    minio.args(["create", "-y", "-q", "--override-channels", "-c", "conda-forge", MINIO, "-p"]).arg(home.join("minio"));
    let mut hdfs = Command::new("mvn");
    hdfs.args(["-B", "-q", "-f"])
        .arg(&pom)
        .arg(COPY_JARS)
        .arg(format!("-DoutputDirectory={}", home.join("hdfs").display()));
    let mut spark = Command::new("python3");
    spark
        .args(["-m", "pip", "install", "-q", "--no-deps", "--no-compile", PYSPARK, "--target"])
        .arg(home.join("spark"));

    fs::create_dir_all(home)?;
    for (name, wanted, mut command) in
        [("minio", MINIO, minio), ("hdfs", &fs::read_to_string(&pom)?, hdfs), ("spark", PYSPARK, spark)]
    {
        // Written last, so an install that was cut short is made again.
        let stamp = home.join(format!("{name}.installed"));
        if fs::read_to_string(&stamp).is_ok_and(|installed| installed == wanted) {
            continue;
        }
        eprintln!("installing {name} in {}", home.display());
        let _ = fs::remove_dir_all(home.join(name));
        let status = command.status().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        ensure!(status.success(), "installing {name} failed");
        fs::write(stamp, wanted)?;
    }
    Ok(())
}

fn free_ports() -> Result<[u16; 2]> {
    let (first, second) = (TcpListener::bind("127.0.0.1:0")?, TcpListener::bind("127.0.0.1:0")?);
    Ok([first.local_addr()?.port(), second.local_addr()?.port()])
}

fn start_minio(home: &Path, data: &Path, port: u16) -> Result<Service> {
    fs::create_dir_all(data.join("minio").join(BUCKET))?;
    let mut command = Command::new(home.join("minio/bin/minio"));
    command.args(["server", "minio", "--certs-dir", "certs", "--address", &format!("127.0.0.1:{port}")]);
    command.envs([
        ("MINIO_ROOT_USER", USER),
        ("MINIO_ROOT_PASSWORD", PASSWORD),
        ("MINIO_UPDATE", "off"),
        ("MINIO_BROWSER", "off"),
    ]);
    Service::start("minio", &mut command, data)
}

fn is_healthy(minio_port: u16) -> Result<bool> {
    let (mut stream, mut reply) = (TcpStream::connect(("127.0.0.1", minio_port))?, String::new());
    stream.write_all(b"GET /minio/health/cluster HTTP/1.0\r\nHost: 127.0.0.1\r\n\r\n")?;
    stream.read_to_string(&mut reply)?;
    Ok(reply.starts_with("HTTP/1.0 200"))
}

fn start_hdfs(home: &Path, data: &Path, port: u16) -> Result<Service> {
    let mut command = Command::new("java");
    command.args(["-Xmx1g", "-Dtest.build.data=hdfs", "-Djava.io.tmpdir=.", "-cp"]).arg(home.join("hdfs/*"));
    command.args(["org.apache.hadoop.test.MiniDFSClusterManager", "-format", "-writeDetails", "hdfs.json"]);
    // Small blocks, so that the tests' files have several, and a killed writer's reserved block costs little.
    command.args(["-D", "dfs.blocksize=8m"]);
    Service::start("hdfs", command.args(["-nnport", &port.to_string()]), data)
}

/// It is stopped when this is dropped.
struct Service {
    name: &'static str,
    process: Child,
    log: PathBuf,
}

impl Service {
    fn start(name: &'static str, command: &mut Command, data: &Path) -> Result<Service> {
        let log = data.join(format!("{name}.log"));
        let file = File::create(&log)?;
        command.current_dir(data).stdin(Stdio::null()).stdout(file.try_clone()?).stderr(file);
        let process = command.spawn().with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Service { name, process, log })
    }

    fn wait_until(&mut self, is_ready: impl Fn() -> bool) -> Result<()> {
        let began = Instant::now();
        while !is_ready() {
            if self.process.try_wait()?.is_some() || began.elapsed() > TIME_TO_START {
                bail!("{} did not start:\n{}", self.name, fs::read_to_string(&self.log)?);
            }
            thread::sleep(Duration::from_millis(100));
        }
        Ok(())
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
