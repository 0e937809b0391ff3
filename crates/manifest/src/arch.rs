//! The processors that `codegen_arch` can name.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arch {
    Amd64,
    Arm64,
    Arm32,
}

impl Arch {
    pub const ALL: [Self; 3] = [Self::Amd64, Self::Arm64, Self::Arm32];
    pub const HOST: Self = std::cfg_select! {
        target_arch = "x86_64" => Self::Amd64,
        target_arch = "aarch64" => Self::Arm64,
        target_arch = "arm" => Self::Arm32,
    };

    pub fn name(self) -> &'static str {
        ["amd64", "arm64", "arm32"][self as usize]
    }

    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|arch| arch.name() == name)
    }
}
