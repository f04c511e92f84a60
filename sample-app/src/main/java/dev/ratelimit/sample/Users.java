package dev.ratelimit.sample;

import static org.springframework.security.config.Customizer.withDefaults;

import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.core.userdetails.User;
import org.springframework.security.core.userdetails.UserDetails;
import org.springframework.security.core.userdetails.UserDetailsService;
import org.springframework.security.provisioning.InMemoryUserDetailsManager;
import org.springframework.security.web.SecurityFilterChain;

/** Who the users are and where they may go. This is Spring Security alone. */
@Configuration(proxyBeanMethods = false)
class Users {

  @Bean
  @SuppressWarnings("UnnecessaryMethodReference")
  UserDetailsService userList() {
    var users =
        new InMemoryUserDetailsManager(
            user("free", "FREE"), user("pro", "PRO"), user("operator", "OPERATOR"));
    // Read-only, or the first login would turn the password into a slow hash.
    return users::loadUserByUsername;
  }

  private static UserDetails user(String name, String role) {
    return User.withUsername(name).password("{noop}password").roles(role).build();
  }

  @Bean
  SecurityFilterChain access(HttpSecurity http) throws Exception {
    return http.authorizeHttpRequests(
            paths -> {
              paths.requestMatchers("/actuator/ratelimit/**").hasRole("OPERATOR");
              paths.requestMatchers("/reports").authenticated();
              paths.anyRequest().permitAll();
            })
        .csrf(csrf -> csrf.ignoringRequestMatchers("/actuator/**"))
        .formLogin(withDefaults())
        .httpBasic(withDefaults())
        .build();
  }
}
