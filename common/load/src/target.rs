//! The forecaster under test: started here or running already, with a way in and a way out.

use std::error::Error;
use std::fs::OpenOptions;
use std::io::{self, BufRead, BufReader, Write};
use std::net::TcpStream;
use std::ops::Range;
use std::path::{self, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;
use std::{process, thread};

use portent_failure::Failure;
use portent_live::kafka::{KafkaArgs, Topic};
use portent_live::{READY, RedisStream};
use portent_queue::RedisUrl;
use redis::streams::StreamInfoStreamReply;
use redis::{Commands, Connection, RedisResult};
use tempfile::TempDir;

use crate::checker::Numbering;
use crate::kafka::{TopicReader, TopicWriter};
use crate::plan::{Input, LoadPlan, Output};
use crate::source::Events;

/// Dropping it ends the process, and removes the streams, topics and pipe, that the test made.
#[derive(Default)]
pub struct Target {
    child: Option<Child>,
    /// Its consumer group, with which the names of its topics start.
    group: String,
    own_streams: Vec<RedisStream>,
    own_topics: Vec<Topic>,
    reader: Option<TopicReader>,
    pipe_folder: Option<TempDir>,
}

/// Where the forecaster reads or writes.
enum End {
    Bytes(String),
    Stream(Box<RedisStream>),
    Topic(Topic),
}

impl End {
    fn name(&self) -> String {
        match self {
            Self::Bytes(name) => name.clone(),
            Self::Stream(stream) => format!("redis:{}", stream.name),
            Self::Topic(topic) => topic.to_string(),
        }
    }
}

pub enum Sender {
    Bytes(Box<dyn Write + Send>),
    /// The number is the first part of every entry's id.
    Entries(Box<(RedisStream, Connection)>, u64),
    Messages(TopicWriter),
}

pub struct Receiver {
    numbering: Numbering,
    outputs: Outputs,
}

enum Outputs {
    Printed(ChildStdout),
    /// The text is the id that the test's entries come after.
    Entries(Box<(RedisStream, Connection)>, String),
    Messages(TopicReader),
}

impl Target {
    pub fn open(
        plan: &LoadPlan,
        events: &Events,
        server: Option<&RedisUrl>,
        kafka: &KafkaArgs,
        interrupted: &AtomicBool,
    ) -> Result<(Self, Sender, Receiver), Failure> {
        let mut target = Self::default();
        target.group = format!("portent-load-{}-{}", now(), process::id());
        let from = match &plan.target.input {
            Input::Redis => target.own_stream(server, "events")?,
            Input::RunningRedis(name) => End::Stream(RedisStream::new(server, name)?.into()),
            Input::Kafka => {
                let state = kafka.cluster()?.topic(&format!("{}-state", target.group))?;
                let events = target.own_topic(kafka, "events")?;
                target.own_topics.push(state);
                events
            }
            Input::RunningKafka(name) => End::Topic(kafka.cluster()?.topic(name)?),
            Input::File => End::Bytes(target.make_pipe()?.display().to_string()),
            Input::Tcp => End::Bytes("tcp:0".into()),
            Input::RunningTcp(address) => End::Bytes(format!("tcp:{address}")),
            Input::Stdin => End::Bytes("-".into()),
        };
        let to = match &plan.target.output {
            Output::Stdout => End::Bytes("-".into()),
            Output::Redis => target.own_stream(server, "outputs")?,
            Output::RunningRedis(name) => End::Stream(RedisStream::new(server, name)?.into()),
            Output::Kafka => target.own_topic(kafka, "outputs")?,
            Output::RunningKafka(name) => End::Topic(kafka.cluster()?.topic(name)?),
        };
        let mut input = from.name();
        if !plan.target.is_running() {
            let words = [&input, "--output", &to.name(), "--group", &target.group];
            let command = command(plan, &words, server, kafka);
            input = target.start(command, interrupted)?;
        }

        let (sender, numbering) = match from {
            End::Topic(topic) => {
                let writer = TopicWriter::open(&topic)?;
                let numbering = Numbering::Offsets(writer.first);
                (Sender::Messages(writer), numbering)
            }
            End::Stream(stream) => {
                let (link, last) = attach(*stream)?;
                let last = last.split('-').next().and_then(|ms| ms.parse::<u64>().ok());
                let prefix = now().max(last.unwrap_or(0).saturating_add(1));
                (Sender::Entries(link, prefix), Numbering::Entries(prefix))
            }
            End::Bytes(_) => {
                let opened = target.open_bytes(&plan.target.input, &input, events.header());
                let sender =
                    Sender::Bytes(opened.map_err(|error| Failure::run(error).about(input))?);
                match plan.target.is_running() {
                    true => (sender, Numbering::FromUnknown),
                    false => (sender, Numbering::FromOne),
                }
            }
        };
        let outputs = match to {
            End::Topic(topic) => {
                Outputs::Messages(target.reader.insert(TopicReader::open(&topic)?).clone())
            }
            End::Stream(stream) => {
                let (link, last) = attach(*stream)?;
                Outputs::Entries(link, last)
            }
            End::Bytes(_) => {
                let printed = target.child.as_mut().and_then(|child| child.stdout.take());
                Outputs::Printed(printed.expect("a running target's output is a stream"))
            }
        };
        Ok((target, sender, Receiver { numbering, outputs }))
    }

    fn own_stream(&mut self, server: Option<&RedisUrl>, part: &str) -> Result<End, Failure> {
        let mut stream = RedisStream::new(server, part)?;
        stream.name = format!("portent:load:{}-{}:{part}", now(), process::id());
        self.own_streams.push(stream.clone());
        Ok(End::Stream(stream.into()))
    }

    fn own_topic(&mut self, kafka: &KafkaArgs, part: &str) -> Result<End, Failure> {
        let topic = kafka.cluster()?.topic(&format!("{}-{part}", self.group))?;
        (topic.provide(1, &[])).map_err(|cause| Failure::run(cause).about(&topic))?;
        self.own_topics.push(topic.clone());
        Ok(End::Topic(topic))
    }

    /// A regular file cannot give its lines on a schedule, and a named pipe can.
    fn make_pipe(&mut self) -> Result<PathBuf, Failure> {
        let failed = |error| Failure::run(error).about("cannot make a named pipe");
        let folder = self.pipe_folder.insert(TempDir::new().map_err(failed)?);
        let pipe = folder.path().join("events");
        let status = Command::new("mkfifo").arg(&pipe).status().map_err(failed)?;
        let made = status.success().then_some(pipe);
        made.ok_or_else(|| failed(io::Error::other(status.to_string())))
    }

    /// Waits until the forecaster is ready, and returns what it calls its input.
    fn start(
        &mut self,
        command: io::Result<Command>,
        interrupted: &AtomicBool,
    ) -> Result<String, Failure> {
        let failed = |cause: String| Failure::run(cause).about("cannot start the forecaster");
        let child = command.and_then(|mut command| command.spawn());
        let child = self.child.insert(child.map_err(|e| failed(e.to_string()))?);
        let log = BufReader::new(child.stderr.take().expect("it is piped"));
        let (ready, readiness) = mpsc::channel();
        thread::spawn(move || {
            for line in log.lines().map_while(Result::ok) {
                match line.split_once(READY) {
                    Some((_, input)) => _ = ready.send(input.to_owned()),
                    None if line.contains(" INFO ") => {}
                    None => _ = writeln!(io::stderr(), "{line}"),
                }
            }
        });
        while !interrupted.load(Ordering::Relaxed) {
            match readiness.recv_timeout(Duration::from_millis(50)) {
                Ok(input) => return Ok(input),
                Err(RecvTimeoutError::Timeout) => {}
                Err(_) => return Err(failed("it ended before it was ready".into())),
            }
        }
        Err(Failure::interrupted(""))
    }

    fn open_bytes(
        &mut self,
        input: &Input,
        name: &str,
        header: &[u8],
    ) -> io::Result<Box<dyn Write + Send>> {
        let mut writer: Box<dyn Write + Send> = match input {
            Input::File => Box::new(OpenOptions::new().write(true).open(name)?),
            Input::Stdin => {
                let pipe = self.child.as_mut().and_then(|child| child.stdin.take());
                Box::new(pipe.expect("it is piped"))
            }
            _ => {
                let connection = TcpStream::connect(name.trim_start_matches("tcp:"))?;
                connection.set_nodelay(true)?;
                Box::new(connection)
            }
        };
        writer.write_all(header)?;
        Ok(writer)
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill();
            let _ = child.wait();
        }
        for stream in &self.own_streams {
            let keys = (&stream.name, &stream.checkpoint_keys(&self.group)[..]);
            let unlink = |mut connection| redis::cmd("UNLINK").arg(keys).exec(&mut connection);
            let _ = stream.connect().and_then(unlink);
        }
        self.reader.iter().for_each(TopicReader::stop);
        if !self.own_topics.is_empty() {
            // Some brokers fail if a topic goes while a fetch still waits on it.
            thread::sleep(Duration::from_secs(1));
        }
        self.own_topics.iter().for_each(Topic::delete);
    }
}

fn command(
    plan: &LoadPlan,
    words: &[&str],
    server: Option<&RedisUrl>,
    kafka: &KafkaArgs,
) -> io::Result<Command> {
    let mut command = Command::new(match plan.target.command.first() {
        Some(program) => program.into(),
        None => portent_cli::own_program()?,
    });
    command
        .args(plan.target.command.iter().skip(1))
        .current_dir(&plan.folder)
        .arg("run")
        .arg(path::absolute(&plan.model)?)
        .args(words)
        .arg("--sparse")
        .args(plan.target.all.then_some("--all"))
        .args(&plan.target.arguments)
        // Readiness is read from the log.
        .env("PORTENT_LOG_LEVEL", "info")
        .env("PORTENT_LOG_FORMAT", "text")
        // On a command line, any user of the machine could see the password.
        .envs(server.map(|server| ("PORTENT_REDIS", server.with_password())))
        .envs(kafka.environment())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    Ok(command)
}

/// Connects to a stream, and returns the highest id that it has had.
fn attach(stream: RedisStream) -> Result<(Box<(RedisStream, Connection)>, String), Failure> {
    let look = |mut connection: Connection| -> RedisResult<_> {
        if !connection.exists(&stream.name)? {
            return Ok((connection, "0".into()));
        }
        let found: StreamInfoStreamReply = connection.xinfo_stream(&stream.name)?;
        Ok((connection, found.last_generated_id))
    };
    let attached = stream.connect().and_then(look);
    let (connection, last) = attached.map_err(|error| Failure::run(error).about(&stream))?;
    Ok((Box::new((stream, connection)), last))
}

/// The time in milliseconds since 1970, which is what entry ids start with.
fn now() -> u64 {
    jiff::Timestamp::now().as_millisecond().max(0) as u64
}

impl Sender {
    pub fn send(&mut self, events: &Events, range: Range<usize>) -> Result<(), Box<dyn Error>> {
        match self {
            Self::Bytes(writer) => Ok(writer.write_all(events.lines(range))?),
            Self::Messages(writer) => Ok(writer.send(events, range).map_err(|f| f.one_line())?),
            Self::Entries(link, prefix) => {
                let (stream, connection) = &mut **link;
                let mut commands = redis::pipe();
                for event in range {
                    let id = format!("{prefix}-{}", event + 1);
                    let line = events.lines(event..event + 1).trim_ascii_end();
                    commands.xadd(&stream.name, id, &[(RedisStream::LINE_FIELD, line)]);
                }
                Ok(commands.exec(connection)?)
            }
        }
    }
}

impl Receiver {
    /// Hands over the lines as they come, until no more can. Returns why.
    pub fn listen(
        self,
        mut take: impl FnMut(Numbering, &mut dyn Iterator<Item = &[u8]>),
    ) -> String {
        match self.outputs {
            Outputs::Printed(output) => {
                let mut output = BufReader::with_capacity(1 << 16, output);
                let mut text = Vec::new();
                while let Ok(bytes @ [_, ..]) = output.fill_buf() {
                    text.extend_from_slice(bytes);
                    let length = bytes.len();
                    output.consume(length);
                    if let Some(end) = memchr::memrchr(b'\n', &text) {
                        let mut lines = text[..end].split(|&byte| byte == b'\n');
                        take(self.numbering, &mut lines);
                        text.drain(..=end);
                    }
                }
                "the forecaster's output ended".into()
            }
            Outputs::Messages(reader) => {
                reader.listen(|line| take(self.numbering, &mut [line].into_iter()))
            }
            Outputs::Entries(link, mut after) => {
                let (stream, mut connection) = *link;
                loop {
                    let entries = match stream.read(&mut connection, &after, 1000) {
                        Ok(entries) => entries,
                        Err(error) => return format!("{stream}: {error}"),
                    };
                    if let Some(last) = entries.last() {
                        after.clone_from(&last.id);
                        let values = entries.iter().filter_map(|entry| entry.fields.get(1));
                        take(self.numbering, &mut values.map(Vec::as_slice));
                    }
                }
            }
        }
    }
}
