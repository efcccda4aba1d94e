terraform {
  required_providers {
    azurerm = {
      source  = "registry.terraform.io/hashicorp/azurerm"
      version = "~> 4.74"
    }
  }
}

provider "azurerm" {
  features {}
  storage_use_azuread = true
}

variable "name" {
  description = "Prefix of every resource: 3 to 18 lower-case letters and digits, unique in Azure."
  type        = string
  validation {
    condition     = can(regex("^[a-z][a-z0-9]{2,17}$", var.name))
    error_message = "Use 3 to 18 lower-case letters and digits."
  }
}

variable "location" {
  description = "Foundry's safety evaluators run in only some regions."
  type        = string
  default     = "swedencentral"
}

variable "repository" {
  description = "The GitHub repository whose pull requests are gated, as OWNER/NAME."
  type        = string
}

variable "judge" {
  description = "The judge's model and its exact version."
  type        = object({ model = string, version = string, capacity = optional(number, 100) })
}

resource "azurerm_resource_group" "this" {
  name     = var.name
  location = var.location
}

resource "azurerm_cognitive_account" "foundry" {
  name                       = "${var.name}-foundry"
  resource_group_name        = azurerm_resource_group.this.name
  location                   = var.location
  kind                       = "AIServices"
  sku_name                   = "S0"
  custom_subdomain_name      = var.name
  project_management_enabled = true
  local_auth_enabled         = false
  identity { type = "SystemAssigned" }
}

resource "azurerm_cognitive_account_project" "agents" {
  name                 = "agents"
  cognitive_account_id = azurerm_cognitive_account.foundry.id
  location             = var.location
  identity { type = "SystemAssigned" }
}

resource "azurerm_cognitive_deployment" "judge" {
  name                   = "judge"
  cognitive_account_id   = azurerm_cognitive_account.foundry.id
  version_upgrade_option = "NoAutoUpgrade"
  model {
    format  = "OpenAI"
    name    = var.judge.model
    version = var.judge.version
  }
  sku {
    name     = "GlobalStandard"
    capacity = var.judge.capacity
  }
}

resource "azurerm_log_analytics_workspace" "traces" {
  name                = "${var.name}-traces"
  resource_group_name = azurerm_resource_group.this.name
  location            = var.location
  sku                 = "PerGB2018"
}

resource "azurerm_application_insights" "traces" {
  name                = "${var.name}-insights"
  resource_group_name = azurerm_resource_group.this.name
  location            = var.location
  application_type    = "web"
  workspace_id        = azurerm_log_analytics_workspace.traces.id
}

resource "azurerm_storage_account" "store" {
  name                            = "${var.name}store"
  resource_group_name             = azurerm_resource_group.this.name
  location                        = var.location
  account_tier                    = "Standard"
  account_replication_type        = "ZRS"
  shared_access_key_enabled       = false
  allow_nested_items_to_be_public = false
}

resource "azurerm_storage_container" "store" {
  name               = "gatewright"
  storage_account_id = azurerm_storage_account.store.id
}

# Code from a pull request runs as `gate`, so that identity can call models and cannot read production traces.
resource "azurerm_user_assigned_identity" "this" {
  for_each            = toset(["gate", "worker"])
  name                = "${var.name}-${each.key}"
  resource_group_name = azurerm_resource_group.this.name
  location            = var.location
}

resource "azurerm_federated_identity_credential" "pull_requests" {
  name                      = "pull-requests"
  user_assigned_identity_id = azurerm_user_assigned_identity.this["gate"].id
  issuer                    = "https://token.actions.githubusercontent.com"
  audience                  = ["api://AzureADTokenExchange"]
  subject                   = "repo:${var.repository}:pull_request"
}

data "azurerm_subscription" "this" {}

locals {
  foundry_user = "53ca6127-db72-4b80-b1b0-d745d6d5456d"
  gate         = azurerm_user_assigned_identity.this["gate"].principal_id
  worker       = azurerm_user_assigned_identity.this["worker"].principal_id
  # Each is a principal, a role's id and a scope. Foundry User on the project alone allows no model call.
  roles = {
    gate_foundry_user    = [local.gate, local.foundry_user, azurerm_cognitive_account.foundry.id]
    worker_foundry_user  = [local.worker, local.foundry_user, azurerm_cognitive_account.foundry.id]
    project_foundry_user = [azurerm_cognitive_account_project.agents.identity[0].principal_id, local.foundry_user, azurerm_cognitive_account.foundry.id]
    log_analytics_reader = [local.worker, "73c42c96-874c-492b-b04d-ab87d138a893", azurerm_log_analytics_workspace.traces.id]
    content_reader       = [local.worker, "dbc9c667-e97f-4491-aee6-90b9cf960190", azurerm_log_analytics_workspace.traces.id]
    metrics_publisher    = [local.worker, "3913510d-42f4-4e42-8a64-420c390055eb", azurerm_application_insights.traces.id]
    blob_contributor     = [local.worker, "ba92f5b4-2d11-453d-a403-e96b0029c9fe", azurerm_storage_container.store.id]
  }
}

resource "azurerm_role_assignment" "this" {
  for_each           = local.roles
  principal_id       = each.value[0]
  principal_type     = "ServicePrincipal"
  role_definition_id = "${data.azurerm_subscription.this.id}/providers/Microsoft.Authorization/roleDefinitions/${each.value[1]}"
  scope              = each.value[2]
}

output "settings" {
  description = "For gatewright.yaml and the workflow's variables."
  value = {
    foundry_endpoint = "https://${var.name}.services.ai.azure.com/api/projects/${azurerm_cognitive_account_project.agents.name}"
    workspace        = azurerm_log_analytics_workspace.traces.workspace_id
    store            = "https://${azurerm_storage_account.store.name}.blob.core.windows.net/${azurerm_storage_container.store.name}"
    gate_client_id   = azurerm_user_assigned_identity.this["gate"].client_id
    worker_client_id = azurerm_user_assigned_identity.this["worker"].client_id
    tenant_id        = data.azurerm_subscription.this.tenant_id
  }
}
