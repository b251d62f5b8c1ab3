//! Finding the cluster, as kubectl does.

mod proxy;

use std::{
    ffi::OsString,
    io::IsTerminal,
    path::{Path, PathBuf},
};

use anyhow::{Context, anyhow, ensure};
use kube::config::{AuthInfo, ExecAuthCluster, ExecInteractiveMode, Kubeconfig, KubeconfigError};
use rustls::pki_types::{CertificateDer, pem::PemObject};

use crate::cluster::Cluster;

#[derive(clap::Args)]
pub struct Connection {
    /// The kubeconfig file to use
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
    /// The kubeconfig context to use
    #[arg(long)]
    context: Option<String>,
    /// The user or service account to act as
    #[arg(long = "as", value_name = "USER")]
    as_user: Option<String>,
    /// A group to act as. It can be given more than once
    #[arg(long, value_name = "GROUP", requires = "as_user")]
    as_group: Vec<String>,
}

impl Connection {
    pub fn connect(&self) -> anyhow::Result<Cluster> {
        let files = self.files();
        // A kubeconfig that is broken must not lead to the pod's own account, which may be on another cluster.
        let mut config = if files.is_empty() {
            ensure!(
                self.context.is_none(),
                "there is no kubeconfig for --context: set KUBECONFIG or pass --kubeconfig"
            );
            kube::Config::incluster()
                .map_err(|_| anyhow!("no cluster is configured: set KUBECONFIG or pass --kubeconfig"))?
        } else {
            let names = Vec::from_iter(files.iter().map(|file| file.display().to_string())).join(" and ");
            let merged =
                files.iter().try_fold(Kubeconfig::default(), |merged, file| add_file(merged, file))?;
            config_of(&merged, self.context.as_ref())
                .with_context(|| format!("cannot use the kubeconfig {names}"))?
        };
        if let Some(user) = &self.as_user {
            config.auth_info.impersonate = Some(user.clone());
            config.auth_info.impersonate_groups = Some(self.as_group.clone());
        }
        Ok(Cluster::new(config)?)
    }

    /// A file that does not exist is skipped, unless the flag names it.
    fn files(&self) -> Vec<PathBuf> {
        if let Some(file) = &self.kubeconfig {
            return vec![file.clone()];
        }
        let mut files: Vec<PathBuf> = match std::env::var_os("KUBECONFIG").filter(|list| !list.is_empty()) {
            Some(list) => std::env::split_paths(&list).collect(),
            None => Vec::from_iter(default_file()),
        };
        files.retain(|file| !matches!(file.try_exists(), Ok(false)));
        files
    }
}

/// On Windows, kubectl tries two other homes before the user's profile.
fn default_file() -> Option<PathBuf> {
    let variable = |name| std::env::var(name).ok().filter(|value| cfg!(windows) && !value.is_empty());
    let on_drive = variable("HOMEDRIVE").zip(variable("HOMEPATH")).map(|(drive, path)| drive + &path);
    let homes = [variable("HOME"), on_drive].into_iter().flatten().map(PathBuf::from);
    let file = |home: PathBuf| home.join(".kube").join("config");
    homes.map(file).find(|file| file.exists()).or_else(|| std::env::home_dir().map(file))
}

fn add_file(merged: Kubeconfig, file: &Path) -> anyhow::Result<Kubeconfig> {
    // After its first line, kube's error quotes the file, which holds tokens and keys.
    let first_line =
        |error: KubeconfigError| anyhow!("{}", error.to_string().lines().next().unwrap_or_default());
    let added = Kubeconfig::read_from(file).and_then(|next| merged.merge(next)).map_err(first_line);
    added.with_context(|| format!("cannot use the kubeconfig {}", file.display()))
}

/// kube's own loader reads NO_PROXY by other rules than kubectl, and fails on a list with a comma at its end.
fn config_of(kubeconfig: &Kubeconfig, context: Option<&String>) -> anyhow::Result<kube::Config> {
    let name = context.or(kubeconfig.current_context.as_ref()).filter(|name| !name.is_empty());
    let name = name.context("it has no current context. Pass --context")?;
    let context =
        kubeconfig.contexts.iter().find(|known| known.name == *name).and_then(|known| known.context.as_ref());
    let context = context.with_context(|| format!("it has no context {name:?}"))?;
    let cluster = kubeconfig
        .clusters
        .iter()
        .find(|known| known.name == context.cluster)
        .and_then(|known| known.cluster.as_ref());
    let cluster = cluster.with_context(|| format!("it has no cluster {:?}", context.cluster))?;
    let user = kubeconfig.auth_infos.iter().find(|known| Some(&known.name) == context.user.as_ref());

    let server = cluster.server.as_ref().context("its cluster has no server")?;
    let mut config = kube::Config::new(server.parse().context("its cluster's server is not a URL")?);
    let loaded = ExecAuthCluster::try_from(cluster).map_err(|error| anyhow!("{error}"))?;
    config.root_cert = loaded.certificate_authority_data.as_deref().map(certificates).transpose()?;
    config.default_namespace =
        context.namespace.clone().filter(|name| !name.is_empty()).unwrap_or(config.default_namespace);
    config.accept_invalid_certs = cluster.insecure_skip_tls_verify.unwrap_or(false);
    config.disable_compression = cluster.disable_compression.unwrap_or(false);
    config.tls_server_name.clone_from(&cluster.tls_server_name);
    let proxy = cluster
        .proxy_url
        .clone()
        .filter(|url| !url.is_empty())
        .or_else(|| proxy::for_server(&config.cluster_url));
    config.proxy_url = proxy.map(|url| url.parse()).transpose().context("its proxy is not a URL")?;
    config.auth_info = user.and_then(|user| user.auth_info.clone()).unwrap_or_default();
    prepare_plugin(&mut config.auth_info, loaded)?;
    Ok(config)
}

fn certificates(pem: &[u8]) -> anyhow::Result<Vec<Vec<u8>>> {
    let all = CertificateDer::pem_slice_iter(pem).map(|certificate| certificate.map(|der| der.to_vec()));
    all.collect::<Result<_, _>>().context("its certificate authority cannot be read")
}

/// A plugin may ask a person at a terminal. A pipe is the command's own input, and the plugin must not read it.
fn prepare_plugin(user: &mut AuthInfo, cluster: ExecAuthCluster) -> anyhow::Result<()> {
    let Some(plugin) = &mut user.exec else { return Ok(()) };
    plugin.cluster = plugin.provide_cluster_info.then_some(cluster);
    if !std::io::stdin().is_terminal() {
        let needs_terminal = plugin.interactive_mode == Some(ExecInteractiveMode::Always);
        ensure!(!needs_terminal, "its exec plugin needs a terminal, and standard input is none");
        plugin.interactive_mode = Some(ExecInteractiveMode::Never);
    }
    Ok(())
}

/// kubectl takes its flags before the command too, as in `-n shop explain bot`. This moves them behind it.
pub fn with_command_first(mut arguments: Vec<OsString>) -> Vec<OsString> {
    const WITH_VALUE: [&str; 6] = ["-n", "--namespace", "--context", "--kubeconfig", "--as", "--as-group"];
    let mut place = 1;
    while let Some(flag) =
        arguments.get(place).and_then(|argument| argument.to_str()).filter(|word| word.starts_with('-'))
    {
        place += if WITH_VALUE.contains(&flag) { 2 } else { 1 };
    }
    if let Some(up_to_command) = arguments.get_mut(1..=place) {
        up_to_command.rotate_right(1);
    }
    arguments
}
