//! `_asyncio`.
