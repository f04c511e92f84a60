package dev.ratelimit.it.web;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Base64;
import java.util.concurrent.atomic.AtomicInteger;
import org.springframework.context.annotation.Bean;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.crypto.password.PasswordEncoder;

/** Users whose password is "secret", with a count of the passwords checked. */
class Accounts {

  final AtomicInteger checks = new AtomicInteger();

  @Bean
  UserDetailsService users() {
    return name -> User.withUsername(name).password("secret").roles("USER").build();
  }

  @Bean
  PasswordEncoder passwords() {
    return new PasswordEncoder() {
      @Override
      public String encode(CharSequence raw) {
        return raw.toString();
      }

      @Override
      public boolean matches(CharSequence raw, String encoded) {
        checks.incrementAndGet();
        return encoded.contentEquals(raw);
      }
    };
  }

  static String basic(String user, String password) {
    return "Basic " + Base64.getEncoder().encodeToString((user + ":" + password).getBytes(UTF_8));
  }
}
