// The rules in force until an administrator activates others, and the few that always are.

export const DEFAULT_SET: string = `\
// What no rule permits is denied, and a forbid outweighs every permit.

@id("administrator")
permit (principal is Person, action, resource)
when { principal.platform_admin };

// The owning user, or an owner of the owning team.
@id("owner")
permit (principal is Person, action, resource)
when { resource.owner_role == "owner" };

@id("team-maintainer")
permit (
  principal is Person,
  action in [
    Action::"create", Action::"update", Action::"bind", Action::"rotate", Action::"steer",
    Action::"run:approve"
  ],
  resource
)
when { resource.owner_role == "maintainer" };

@id("team-member")
permit (
  principal is Person,
  action in [
    Action::"read", Action::"fetch", Action::"launch", Action::"cancel", Action::"dispatch",
    Action::"use", Action::"playbook:create", Action::"playbook:update"
  ],
  resource
)
when { resource.owner_role != "" };

// A list shows only what may be read.
@id("signed-in")
permit (principal is Person, action in [Action::"list", Action::"platform:read"], resource);

// What the administrators' team owns is on offer to everyone.
@id("platform-offer")
permit (
  principal is Person,
  action in [
    Action::"playbook:read", Action::"playbook:launch", Action::"model_provider:read",
    Action::"dispatch_target:read", Action::"dispatch_target:dispatch"
  ],
  resource
)
when { resource.owner == "team:platform-administrators" };

// Operators look after the issue pipeline.
@id("operator")
permit (
  principal is Person,
  action in [
    Action::"autoresearch:access", Action::"repo:read", Action::"issue:read",
    Action::"issue:update", Action::"scope:read"
  ],
  resource
)
when { principal.hasTag("team:platform-operators") };

@id("share-viewer")
permit (principal is Person, action in [Action::"read", Action::"fetch"], resource)
when { resource.share != "" };

@id("share-launcher")
permit (principal is Person, action in Action::"launch", resource)
when { ["launcher", "editor"].contains(resource.share) };

@id("share-editor")
permit (principal is Person, action in [Action::"update", Action::"bind", Action::"use"], resource)
when { resource.share == "editor" };

@id("own-evidence")
permit (principal is RunToken, action in [Action::"run:publish", Action::"run:fetch"], resource)
when { resource == principal.run };

@id("parent-evidence")
permit (principal is RunToken, action == Action::"run:fetch", resource)
when { principal has parent && resource == principal.parent };

// Code on the host can do whatever the controller's account can.
@id("host-code")
@reason("it chooses code that runs on the controller's host, which only an administrator may do")
forbid (principal is Person, action, resource)
when { context.host_code }
unless { principal.platform_admin };

@id("administration")
@reason("only an administrator may")
forbid (
  principal is Person,
  action in [
    Action::"platform:update", Action::"platform:monitor", Action::"platform:backup",
    Action::"platform:impersonate", Action::"user:create", Action::"user:delete",
    Action::"team:set-ceiling", Action::"policy_set:create",
    Action::"policy_set:activate"
  ],
  resource
)
unless { principal.platform_admin };
`;

/** Added to every set. */
export const FIXED_RULES: string = `\
@id("fixed-run-token")
@reason("a run's token reaches only its own evidence, and reads that of the run it reruns")
forbid (principal is RunToken, action, resource)
unless {
  (action in [Action::"run:publish", Action::"run:fetch"] && resource == principal.run) ||
  (action == Action::"run:fetch" && principal has parent && resource == principal.parent)
};

@id("fixed-evidence")
@reason("only a run itself writes its evidence")
forbid (principal is Person, action == Action::"run:publish", resource);

@id("fixed-owners-only")
@reason("only an owner may")
forbid (principal is Person, action in [Action::"manage-members", Action::"transfer"], resource)
unless { principal.platform_admin || resource.owner_role == "owner" };

@id("fixed-api-key")
@reason("an API key can neither make nor revoke credentials; sign in to do that")
forbid (
  principal is Person,
  action in [Action::"api_key:create", Action::"api_key:delete", Action::"user:create"],
  resource
)
when { context.credential == "api_key" };
`;
