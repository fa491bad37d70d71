//! A Helm repository, a git server and an OCI registry, on loopback.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use crate::support::{Output, Repo};

/// Serves a folder. A bare repository below `smart/` is served by git's own protocol, and any other as plain files.
pub struct Web {
    pub url: String,
    pub folder: tempfile::TempDir,
    requests: Arc<Mutex<Vec<String>>>,
}

impl Web {
    pub fn start() -> Web {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let web = Web {
            url: format!("http://{}", listener.local_addr().unwrap()),
            folder: tempfile::tempdir().unwrap(),
            requests: Arc::default(),
        };
        let (folder, requests) = (web.folder.path().to_owned(), web.requests.clone());
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                answer(stream, &folder, &requests);
            }
        });
        web
    }

    /// The requests since the last call, each with its headers.
    pub fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }

    pub fn publish_chart(&self, chart: &Path, version: &str) {
        package(chart, version, self.folder.path());
        self.index();
    }

    pub fn index(&self) {
        run(Command::new("helm")
            .args(["repo", "index"])
            .arg(self.folder.path()));
    }

    /// Returns the address of a copy of `repo` as it is committed.
    pub fn publish_git(&self, repo: &Repo, path: &str) -> String {
        let bare = self.folder.path().join(path);
        _ = fs::remove_dir_all(&bare);
        repo.git(&format!("clone -q --bare . {}", bare.display()))
            .succeeded();
        repo.git(&format!("-C {} update-server-info", bare.display()))
            .succeeded();
        format!("{}/{path}", self.url)
    }
}

fn run(command: &mut Command) -> Output {
    Output::of(command, b"").succeeded()
}

fn package(chart: &Path, version: &str, into: &Path) -> PathBuf {
    let said = run(Command::new("helm")
        .arg("package")
        .arg(chart)
        .args(["--version", version, "-d"])
        .arg(into));
    said.stdout.trim().rsplit(' ').next().unwrap().into()
}

fn answer(stream: TcpStream, folder: &Path, requests: &Mutex<Vec<String>>) {
    let (mut stream, mut head) = (BufReader::new(stream), String::new());
    while stream.read_line(&mut head).unwrap_or(0) > 2 {}
    let length = head
        .lines()
        .find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.map_or(0, |length| length.parse().unwrap())];
    stream.read_exact(&mut body).unwrap();
    let path = head
        .split(' ')
        .nth(1)
        .unwrap_or("/")
        .split('?')
        .next()
        .unwrap()
        .trim_start_matches('/')
        .to_owned();
    requests.lock().unwrap().push(head);

    let upload_pack = |repository: &str, options: &[&str]| {
        let mut command = Command::new("git");
        command
            .args(["upload-pack", "--stateless-rpc"])
            .args(options)
            .arg(folder.join(repository));
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        _ = child.stdin.take().unwrap().write_all(&body);
        child.wait_with_output().unwrap().stdout
    };
    let smart = |ending: &str| {
        path.strip_suffix(ending)
            .filter(|_| path.starts_with("smart/"))
    };
    let (kind, content) = if let Some(repository) = smart("/info/refs") {
        let references = upload_pack(repository, &["--advertise-refs"]);
        (
            "application/x-git-upload-pack-advertisement",
            Some([b"001e# service=git-upload-pack\n0000", &references[..]].concat()),
        )
    } else if let Some(repository) = smart("/git-upload-pack") {
        (
            "application/x-git-upload-pack-result",
            Some(upload_pack(repository, &[])),
        )
    } else {
        ("text/plain", fs::read(folder.join(&path)).ok())
    };
    let (status, content) =
        content.map_or(("404 Not Found", Vec::new()), |content| ("200 OK", content));
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {kind}\r\nContent-Length: {}\r\nConnection: close\r\n\r\n",
        content.len()
    );
    _ = stream
        .get_mut()
        .write_all(&[head.as_bytes(), &content].concat());
}

pub struct Registry {
    /// `127.0.0.1:PORT`
    pub address: String,
    folder: tempfile::TempDir,
    server: Child,
}

impl Registry {
    pub fn start() -> Registry {
        let address = TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .to_string();
        let folder = tempfile::tempdir().unwrap();
        let settings = format!(
            "version: 0.1\nstorage: {{filesystem: {{rootdirectory: data}}}}\nhttp: {{addr: '{address}'}}\n"
        );
        fs::write(folder.path().join("settings.yml"), settings).unwrap();
        let log = fs::File::create(folder.path().join("log")).unwrap();
        let mut command = Command::new("docker-registry");
        command
            .args(["serve", "settings.yml"])
            .current_dir(folder.path())
            .stdout(log)
            .stderr(Stdio::null());
        let registry = Registry {
            server: command.spawn().expect("cannot run docker-registry"),
            address,
            folder,
        };
        let is_up = |_| {
            std::thread::sleep(Duration::from_millis(50));
            TcpStream::connect(&registry.address).is_ok()
        };
        assert!((0..400).any(is_up), "the registry does not start");
        registry
    }

    /// Pushes it below `charts/`, and returns its digest.
    pub fn publish_chart(&self, chart: &Path, version: &str) -> String {
        let archive = package(chart, version, self.folder.path());
        let said = run(Command::new("helm")
            .arg("push")
            .arg(archive)
            .args([&format!("oci://{}/charts", self.address), "--plain-http"]));
        let all = said.stdout + &said.stderr;
        all.lines()
            .find_map(|line| line.strip_prefix("Digest: "))
            .unwrap()
            .to_owned()
    }

    /// How many requests it has answered.
    pub fn requests(&self) -> usize {
        // It logs a request after it has answered it.
        std::thread::sleep(Duration::from_millis(200));
        fs::read_to_string(self.folder.path().join("log"))
            .unwrap()
            .lines()
            .count()
    }
}

impl Drop for Registry {
    fn drop(&mut self) {
        _ = (self.server.kill(), self.server.wait());
    }
}
