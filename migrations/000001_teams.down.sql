DROP TABLE audit_log, services, retired_namespaces, team_namespaces, teams, revisions, head, install;
