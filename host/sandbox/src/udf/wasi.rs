//! Stand-ins for the parts of WASI that languages' runtimes import. None reaches the system, waits, or answers
//! differently from one run to the next.

use super::guard::{Guard, Stop};
use wasmtime::{
    Result, StoreContextMut,
    component::{
        Component, ComponentNamedList, ComponentType, Lift, Linker, LinkerInstance, Lower, Resource, ResourceType, Val,
        types::ComponentItem,
    },
};

const INTERFACES: [&str; 27] = [
    "cli/environment",
    "cli/exit",
    "cli/stderr",
    "cli/stdin",
    "cli/stdout",
    "cli/terminal-input",
    "cli/terminal-output",
    "cli/terminal-stderr",
    "cli/terminal-stdin",
    "cli/terminal-stdout",
    "clocks/monotonic-clock",
    "clocks/wall-clock",
    "filesystem/preopens",
    "filesystem/types",
    "io/error",
    "io/poll",
    "io/streams",
    "random/insecure",
    "random/insecure-seed",
    "random/random",
    "sockets/instance-network",
    "sockets/ip-name-lookup",
    "sockets/network",
    "sockets/tcp",
    "sockets/tcp-create-socket",
    "sockets/udp",
    "sockets/udp-create-socket",
];

/// Of one write that a stream invites, and of one request for random bytes.
const MOST_BYTES: u64 = 1 << 20;

/// Every resource is this, and holds nothing.
struct Inert;

type Handle = Resource<Inert>;
type Streamed<T> = std::result::Result<T, StreamError>;
type Context<'a> = StoreContextMut<'a, Guard>;

#[derive(ComponentType, Lower)]
#[component(variant)]
enum StreamError {
    #[component(name = "last-operation-failed")]
    #[expect(dead_code, reason = "the type must match WASI's")]
    Failed(Handle),
    #[component(name = "closed")]
    Closed,
}

#[derive(ComponentType, Lower)]
#[component(record)]
struct Datetime {
    seconds: u64,
    nanoseconds: u32,
}

/// The name without its package and version, if the import is one of those that have a stand-in.
pub fn interface(import: &str) -> Option<&str> {
    let (name, version) = import.strip_prefix("wasi:")?.split_once('@')?;
    (version.starts_with("0.2.") && INTERFACES.contains(&name)).then_some(name)
}

/// Defines what the component imports of WASI, under the versions that it asks for.
pub fn add_to_linker(linker: &mut Linker<Guard>, component: &Component) -> Result<()> {
    let engine = component.engine();
    for (import, item) in component.component_type().imports(engine) {
        let (Some(interface), ComponentItem::ComponentInstance(items)) = (interface(import), item.ty) else { continue };
        let mut instance = linker.instance(import)?;
        for (name, item) in items.exports(engine) {
            match item.ty {
                ComponentItem::Resource(_) => instance.resource(name, ResourceType::host::<Inert>(), |_, _| Ok(()))?,
                ComponentItem::ComponentFunc(_) => Function { instance: &mut instance, name }.define(interface)?,
                _ => {}
            }
        }
    }
    Ok(())
}

struct Function<'a, 'b> {
    instance: &'a mut LinkerInstance<'b, Guard>,
    name: &'a str,
}

impl Function<'_, '_> {
    fn define(self, interface: &str) -> Result<()> {
        let handle = || (Handle::new_own(0),);
        match (interface, self.name.rsplit('.').next().unwrap_or_default()) {
            ("cli/environment", "get-environment") => self.gives(|()| (Vec::<(String, String)>::new(),)),
            ("cli/environment", "get-arguments") => self.gives(|()| (Vec::<String>::new(),)),
            ("cli/environment", "initial-cwd") => self.gives(|()| (None::<String>,)),
            ("cli/stdin" | "cli/stdout" | "cli/stderr" | "sockets/instance-network", _) => {
                self.gives(move |()| handle())
            }
            ("cli/terminal-stdin" | "cli/terminal-stdout" | "cli/terminal-stderr", _) => {
                self.gives(|()| (None::<Handle>,))
            }
            ("filesystem/preopens", _) => self.gives(|()| (Vec::<(Handle, String)>::new(),)),
            ("sockets/tcp-create-socket" | "sockets/udp-create-socket", _) | (_, "resolve-addresses") => self.denies(),

            // The clocks stand still, and all that can be waited for is ready.
            ("clocks/wall-clock", "now") => self.gives(|()| (Datetime { seconds: 0, nanoseconds: 0 },)),
            ("clocks/wall-clock", "resolution") => self.gives(|()| (Datetime { seconds: 0, nanoseconds: 1 },)),
            ("clocks/monotonic-clock", "now") => self.gives(|()| (0u64,)),
            ("clocks/monotonic-clock", "resolution") => self.gives(|()| (1u64,)),
            (_, "subscribe-instant" | "subscribe-duration") => self.gives(move |(_,): (u64,)| handle()),
            ("io/streams", "subscribe") => self.gives(move |(_,): (Handle,)| handle()),
            ("io/poll", "ready") => self.gives(|(_,): (Handle,)| (true,)),
            ("io/poll", "block") => self.gives(|(_,): (Handle,)| ()),
            ("io/poll", "poll") => self.gives(|(all,): (Vec<Handle>,)| (Vec::from_iter(0..all.len() as u32),)),

            // Input is empty, and output is the log.
            ("io/streams", "read" | "blocking-read") => {
                self.gives(|_: (Handle, u64)| (Streamed::<Vec<u8>>::Err(StreamError::Closed),))
            }
            ("io/streams", "check-write") => self.gives(|(_,): (Handle,)| (Streamed::Ok(MOST_BYTES),)),
            ("io/streams", "flush" | "blocking-flush") => self.gives(|(_,): (Handle,)| (Streamed::Ok(()),)),
            ("io/streams", "write" | "blocking-write-and-flush") => {
                self.does(|guard, (_, bytes): (Handle, Vec<u8>)| Ok((Streamed::Ok(guard.print(&bytes)?),)))
            }

            (_, "get-random-bytes" | "get-insecure-random-bytes") => self.does(|guard, (count,): (u64,)| {
                if count > MOST_BYTES {
                    return Err(Stop::Count("random bytes at once", MOST_BYTES as usize).into());
                }
                let mut bytes = vec![0; count as usize];
                guard.noise.fill(&mut bytes);
                Ok((bytes,))
            }),
            (_, "get-random-u64" | "get-insecure-random-u64") => self.does(|guard, ()| {
                let mut bytes = [0; 8];
                guard.noise.fill(&mut bytes);
                Ok((u64::from_le_bytes(bytes),))
            }),
            ("random/insecure-seed", _) => self.gives(|()| ((0u64, 0u64),)),

            _ => self.traps(interface),
        }
    }

    fn does<P: ComponentNamedList + Lift + 'static, R: ComponentNamedList + Lower + 'static>(
        self,
        act: impl Fn(&mut Guard, P) -> Result<R> + Send + Sync + 'static,
    ) -> Result<()> {
        self.instance.func_wrap(self.name, move |mut store: Context, arguments| act(store.data_mut(), arguments))
    }

    fn gives<P: ComponentNamedList + Lift + 'static, R: ComponentNamedList + Lower + 'static>(
        self,
        answer: impl Fn(P) -> R + Send + Sync + 'static,
    ) -> Result<()> {
        self.does(move |_, arguments| Ok(answer(arguments)))
    }

    /// An error that the language can show in its own way, with a traceback.
    fn denies(self) -> Result<()> {
        self.instance.func_new(self.name, |mut store, _, arguments, results| {
            results.fill(Val::Result(Err(Some(Box::new(Val::Enum("access-denied".into()))))));
            arguments.iter().try_for_each(|argument| match argument {
                Val::Resource(borrowed) => borrowed.resource_drop(&mut store),
                _ => Ok(()),
            })
        })
    }

    /// `exit`, and the methods of files and sockets, of which a function can have none.
    fn traps(self, interface: &str) -> Result<()> {
        let cause = Stop::shorten(&format!("it called `{}` of wasi:{interface}, which a function may not", self.name));
        self.instance.func_new(self.name, move |_, _, _, _| Err(Stop::Crashed(cause.clone()).into()))
    }
}
