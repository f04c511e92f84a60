package dev.ratelimit.internal.store.redis.connection;

import org.springframework.data.redis.core.script.DigestUtils;

/** A script that returns a string, and the digest by which Redis knows it. */
public record LuaScript(String source, String sha1) {

  public LuaScript(String source) {
    this(source, DigestUtils.sha1DigestAsHex(source));
  }
}
